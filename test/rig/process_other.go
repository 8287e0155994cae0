//go:build !linux

package rig

import (
	"os"
	"os/exec"
)

func dieWithParent(*exec.Cmd) {}

func unprivileged(cmd *exec.Cmd, _ string) *exec.Cmd { return cmd }

// Freeze works on Linux only.
func (*Process) Freeze() error { return &MissingError{"Freezing a process", "linux"} }

// Thaw has nothing to undo.
func (*Process) Thaw() {}

func (p *Process) signalFamily(signal os.Signal) { p.Signal(signal) }
