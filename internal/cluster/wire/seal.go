package wire

import (
	"crypto/cipher"
	"crypto/rand"
	"errors"

	"golang.org/x/crypto/chacha20poly1305"
)

// Sealer encrypts what only the nodes of one installation may read.
type Sealer struct{ aead cipher.AEAD }

// NewSealer takes a key that all those nodes share.
func NewSealer(key [chacha20poly1305.KeySize]byte) Sealer {
	aead, _ := chacha20poly1305.NewX(key[:]) // Only a key of another size fails.
	return Sealer{aead}
}

// seal returns a random nonce, and then the ciphertext. XChaCha20's nonces are too long ever to repeat.
func (s Sealer) seal(plain string) []byte {
	nonce := make([]byte, chacha20poly1305.NonceSizeX)
	_, _ = rand.Read(nonce) // It never fails.
	return s.aead.Seal(nonce, nonce, []byte(plain), nil)
}

func (s Sealer) open(sealed []byte) (string, error) {
	const size = chacha20poly1305.NonceSizeX
	if len(sealed) < size {
		return "", errors.New("a sealed message is cut short")
	}
	plain, err := s.aead.Open(nil, sealed[:size], sealed[size:], nil)
	return string(plain), err
}
