package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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
	cmd.Dir = dir
	if os.Geteuid() == 0 {
		cmd.Err = os.Chown(dir, nobody, nobody)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Freeze stops the process and its children where they are, until Thaw.
func (p *Process) Freeze() error { p.signalFamily(syscall.SIGSTOP); return nil }

// Thaw lets them go on.
func (p *Process) Thaw() { p.signalFamily(syscall.SIGCONT) }

// signalFamily stops the process first, so that it neither starts a child nor frees the id of one meanwhile.
func (p *Process) signalFamily(signal os.Signal) {
	if p.cmd.Process.Signal(syscall.SIGSTOP) != nil {
		return
	}
	stats, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range stats {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", p.PID())) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			_ = syscall.Kill(child, signal.(syscall.Signal))
		}
	}
	p.Signal(signal)
}
