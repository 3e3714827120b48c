# The model's own code gets no files, and reaches the library only through its tools.
version: 1
tools: [my_lib_lookup, my_lib_renew, my_lib_report_loss]
