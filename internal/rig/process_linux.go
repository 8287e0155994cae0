package rig

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the user and group that own nothing.
const nobody = 65534

// dieWithParent keeps a server from outliving a test that crashed.
func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

// unprivileged runs a program that refuses to be root in dir, which it is given.
func unprivileged(cmd *exec.Cmd, dir string) *exec.Cmd {
	if cmd.Dir = dir; os.Geteuid() == 0 {
		cmd.Err = os.Chown(dir, nobody, nobody)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}
