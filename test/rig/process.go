// Package rig starts real servers privately, for tests and benchmarks: each on
// a free loopback port, with its files in a temporary folder.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	stopTimeout  = 30 * time.Second
)

// Process is a program that this one started.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs a command with its output in the file log, and waits until ready returns nil.
func Start(ctx context.Context, cmd *exec.Cmd, log string, ready func(context.Context) error) (*Process, error) {
	out, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = out.Close() }()
	cmd.Stdout, cmd.Stderr = out, out
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: log, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return p, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		p.Kill()
		return nil, fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, p.Log())
	}
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns what the process has printed.
func (p *Process) Log() string {
	data, _ := os.ReadFile(p.log)
	return string(data)
}

// Ended reports whether the process has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9, of the process's children too.
func (p *Process) Kill() {
	p.signalFamily(os.Kill)
	<-p.exited
}

// Stop sends SIGTERM, and returns the exit status.
func (p *Process) Stop() int { return p.stopWith(syscall.SIGTERM) }

func (p *Process) stopWith(signal os.Signal) int {
	p.Signal(signal)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.Kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

// PeakMemory is the most that the running process has had resident, in bytes. It needs Linux.
func (p *Process) PeakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, errors.New("the process has ended")
	}
	kib, err := strconv.ParseInt(string(match[1]), 10, 64)
	return kib << 10, err
}

// ProcessorTime is how long the process has run so far, on Linux.
func (p *Process) ProcessorTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		return 0, err
	}
	// After the program's name, the twelfth field is its time in hundredths of a second, and the next the kernel's.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var own, kernel time.Duration
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &own, &kernel)
	return (own + kernel) * 10 * time.Millisecond, err
}

// The system gives out higher ports than these by itself, so one of those could be gone before its server starts.
const firstPort, portCount = 12_000, 20_000

// portsTried counts up, so that this process hands out no port twice. Other processes start elsewhere.
var (
	portsTried atomic.Int64
	portOffset = time.Now().UnixMicro()
)

// FreeAddress returns a loopback address that nothing listened on just now.
func FreeAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsTried.Add(1))%portCount)
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", err
}

// MissingError says that a program is not installed.
type MissingError struct{ Program, Package string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is missing; install the package %s", e.Program, e.Package)
}

// Find looks for a program on the PATH, and then in the folders that match patterns.
func Find(program, debianPackage string, patterns ...string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return path, nil
	}
	for _, pattern := range patterns {
		if paths, _ := filepath.Glob(filepath.Join(pattern, program)); len(paths) > 0 {
			return paths[len(paths)-1], nil
		}
	}
	return "", &MissingError{program, debianPackage}
}

// run waits for a command, and puts its output into the error.
func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, out)
	}
	return nil
}
