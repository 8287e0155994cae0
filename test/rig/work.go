package rig

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
)

// Work is a proof of work: a sale's challenge, and the Number that solves it.
type Work struct {
	Algorithm string `json:"algorithm"`
	Challenge string `json:"challenge"`
	MaxNumber int    `json:"maxnumber"`
	Salt      string `json:"salt"`
	Signature string `json:"signature"`
	Number    int    `json:"number"`
}

// Solve does what the page does with the body of a challenge.
func Solve(challenge []byte) (Work, error) {
	var work Work
	if err := json.Unmarshal(challenge, &work); err != nil {
		return Work{}, err
	}
	for ; work.Number <= work.MaxNumber; work.Number++ {
		sum := sha256.Sum256([]byte(work.Salt + strconv.Itoa(work.Number)))
		if hex.EncodeToString(sum[:]) == work.Challenge {
			return work, nil
		}
	}
	return Work{}, fmt.Errorf("%s has no solution", challenge)
}

// Solution is the work as a sign-in takes it.
func (w Work) Solution() string {
	payload, _ := json.Marshal(w) // It has only strings and numbers.
	return base64.StdEncoding.EncodeToString(payload)
}
