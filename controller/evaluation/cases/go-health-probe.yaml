title: 'feat(health): probe each backend'
changed:
  health/probe.go: |2
     package health

    +import (
    +	"fmt"
    +	"net/http"
    +	"time"
    +)
    +
     type Backend struct{ URL string }
    +
    +var client = &http.Client{Timeout: 2 * time.Second}
    +
    +func Probe(backend Backend) error {
    +	response, err := client.Get(backend.URL + "/healthz")
    +	defer response.Body.Close()
    +	if err != nil {
    +		return fmt.Errorf("probe %s: %w", backend.URL, err)
    +	}
    +	if response.StatusCode != http.StatusOK {
    +		return fmt.Errorf("probe %s: %s", backend.URL, response.Status)
    +	}
    +	return nil
    +}
defects:
  - at: [defer response]
    why: When the request fails the response is nil, and this panics.
look_alikes:
  - at: [var client]
    why: An http.Client is safe to share.
