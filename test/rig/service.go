package rig

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Service is a server with an address and a folder of its own, which it keeps over restarts.
type Service struct {
	*Process
	Address, Dir string

	command func() *exec.Cmd
	ready   func(context.Context) error
	// quit asks it to stop.
	quit os.Signal
}

// newService makes its folder under parent, or with "" in the temporary one.
func newService(parent string) (*Service, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "dibs-rig-")
	return &Service{Address: address, Dir: dir, quit: syscall.SIGTERM}, err
}

// begin starts the server unless preparing it failed, and leaves nothing behind on an error.
func (s *Service) begin(ctx context.Context, prepared error) error {
	if prepared == nil {
		prepared = s.Start(ctx)
	}
	if prepared != nil {
		return errors.Join(prepared, os.RemoveAll(s.Dir))
	}
	return nil
}

// Start runs a server again after it has ended.
func (s *Service) Start(ctx context.Context) error {
	process, err := Start(ctx, s.command(), filepath.Join(s.Dir, "log"), s.ready)
	if err == nil {
		s.Process = process
	}
	return err
}

// Stop shuts the server down, and keeps its files.
func (s *Service) Stop() { s.stopWith(s.quit) }

// Remove stops the server, and deletes its files.
func (s *Service) Remove() {
	s.Stop()
	_ = os.RemoveAll(s.Dir)
}

func (s *Service) checkListens(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Address)
	if err != nil {
		return err
	}
	return conn.Close()
}
