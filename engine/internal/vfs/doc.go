// Package vfs is the one resolver: the only way from a guest's path to a file.
//
// It walks a path one component at a time over open folders, follows links itself, and takes ".." by
// going back along its own trail, so that it always knows the resolved guest path of what it touches.
// The policy and the guard are asked about that path, and the observer is told of it.
//
// The guarantee: an operation touches only what is, at the moment of the walk, beneath the root of a
// mount, and changes it only if the mount is writable. It does not cover a hard link or a bind mount
// that someone else put inside a mount, nor a file that is moved away while the guest has it open.
//
// An FS belongs to one call, and is not safe for concurrent use.
package vfs
