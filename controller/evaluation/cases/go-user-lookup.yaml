title: 'refactor(store): add the id to lookup errors'
changed:
  store/users.go: |2
     package store

    -import "errors"
    +import (
    +	"errors"
    +	"fmt"
    +)

     var ErrNotFound = errors.New("not found")

     type Users struct{ names map[int]string }

     func (u *Users) Name(id int) (string, error) {
     	name, ok := u.names[id]
     	if !ok {
    -		return "", ErrNotFound
    +		return "", fmt.Errorf("user %d: %w", id, ErrNotFound)
     	}
     	return name, nil
     }
unchanged:
  web/users.go: |
    package web

    import (
    	"net/http"

    	"example.com/app/store"
    )

    func show(w http.ResponseWriter, users *store.Users, id int) {
    	switch name, err := users.Name(id); err {
    	case nil:
    		w.Write([]byte(name))
    	case store.ErrNotFound:
    		w.WriteHeader(http.StatusNotFound)
    	default:
    		w.WriteHeader(http.StatusInternalServerError)
    	}
    }
defects:
  - at: [fmt.Errorf]
    why: show compares the error by identity, so a missing user now gets 500 and not 404.
    revealed_by: web/users.go
