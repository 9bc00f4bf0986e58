title: 'feat(auth): accept bearer tokens'
changed:
  auth/bearer.go: |2
     package auth

    -import "net/http"
    +import (
    +	"crypto/subtle"
    +	"net/http"
    +	"strings"
    +)

     type Middleware func(http.Handler) http.Handler
    +
    +func Bearer(expected [32]byte, hash func(string) [32]byte) Middleware {
    +	return func(next http.Handler) http.Handler {
    +		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
    +			given := hash(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
    +			if subtle.ConstantTimeCompare(given[:], expected[:]) != 1 {
    +				http.Error(w, "unauthorized", http.StatusUnauthorized)
    +			}
    +			next.ServeHTTP(w, r)
    +		})
    +	}
    +}
defects:
  - at: [http.Error, next.ServeHTTP]
    why: There is no return after the refusal, so the handler runs for anyone.
look_alikes:
  - at: [ConstantTimeCompare]
    why: It gives 1 for equal values, so the test is the right way round.
