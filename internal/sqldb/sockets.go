package sqldb

import (
	"net"
	"sync"
)

// Sockets are those of a pool's connections. Closing one is the only way to end
// every wait for a server that has gone silent, such as that for a rollback.
type Sockets struct{ open sync.Map }

// Add notes the socket of a new connection.
func (s *Sockets) Add(socket net.Conn) { s.open.Store(socket, nil) }

// Close closes one socket, and forgets it.
func (s *Sockets) Close(socket net.Conn) {
	s.open.Delete(socket)
	_ = socket.Close()
}

// CloseAll closes every socket, also those that are in use.
func (s *Sockets) CloseAll() {
	for socket := range s.open.Range {
		s.Close(socket.(net.Conn))
	}
}
