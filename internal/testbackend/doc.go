// Package testbackend picks the back end that tests run guests on, by the build's tags.
package testbackend
