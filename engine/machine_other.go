//go:build !linux

package engine

// Cautious guesses, for systems that are used as desktops more than as servers.

func machineMemory() int64 { return 8 << 30 }

func descriptorLimit() int64 { return 10_240 }
