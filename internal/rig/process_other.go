//go:build !linux

package rig

import "os/exec"

func dieWithParent(*exec.Cmd) {}

func unprivileged(cmd *exec.Cmd, _ string) *exec.Cmd { return cmd }
