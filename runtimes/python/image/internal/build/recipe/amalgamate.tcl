# Runs one of SQLite's generator scripts: amalgamate.tcl SOURCE_ID SCRIPT ARGUMENTS...
#
# The scripts run two native helpers that only print the check-in's identifier, so it is given instead.
lassign $argv source_id script
set argv [lrange $argv 2 end]
set argc [llength $argv]
set argv0 $script

proc exec {program args} {
    if {[file tail $program] eq "mksourceid"} {
        return $::source_id
    }
    return [lindex $::source_id end]
}

source $script
