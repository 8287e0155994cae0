package token

import (
	"context"
	"errors"
	"maps"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
)

// algEd25519 is RFC 9864's name for what the libraries know only as EdDSA. A key and a token may each have either.
const algEd25519 = "Ed25519"

type methodEd25519 struct{ *jwt.SigningMethodEd25519 }

func (methodEd25519) Alg() string { return algEd25519 }

func init() {
	jwt.RegisterSigningMethod(algEd25519, func() jwt.SigningMethod { return methodEd25519{jwt.SigningMethodEdDSA} })
}

// keyFor returns the key that a token names, if it is one for the token's algorithm.
func (k *keySet) keyFor(token *jwt.Token) (any, error) {
	if token.Method.Alg() == algEd25519 {
		token = &jwt.Token{Method: jwt.SigningMethodEdDSA, Header: maps.Clone(token.Header)}
		token.Header["alg"] = token.Method.Alg()
	}
	return k.Keyfunc.Keyfunc(token)
}

// signingKeys picks the keys of a set that can check a signature.
func signingKeys(ctx context.Context, set jwkset.JWKSMarshal) (keyfunc.Keyfunc, error) {
	usable := jwkset.NewMemoryStorage()
	count := 0
	for _, key := range set.Keys {
		// RFC 7517 asks that keys which are not understood be ignored.
		jwk, err := jwkset.NewJWKFromMarshal(bareKey(key), jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		if err != nil || key.USE == jwkset.UseEnc {
			continue
		}
		if err := usable.KeyWrite(ctx, jwk); err == nil {
			count++
		}
	}
	if count == 0 {
		return nil, errors.New("it has no public key for signatures")
	}
	return keyfunc.New(keyfunc.Options{Storage: usable})
}

// bareKey leaves out a key's certificate. The key is trusted for where it came from, and the library would drop it
// for a thumbprint in hexadecimal, as Auth0 writes them, or for a certificate that Go cannot parse.
func bareKey(key jwkset.JWKMarshal) jwkset.JWKMarshal {
	key.X5C = nil
	key.X5T, key.X5TS256, key.X5U = "", "", ""
	if key.ALG == algEd25519 {
		key.ALG = jwkset.AlgEdDSA
	}
	return key
}
