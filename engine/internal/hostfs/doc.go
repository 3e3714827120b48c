// Package hostfs is the store for the host's own files.
//
// Every call names one entry of a folder that is already open, and tells the kernel not to follow a
// link there. So whatever another process renames or swaps meanwhile, no call lands outside a folder
// that the resolver has seen.
package hostfs
