title: 'refactor(config): say what failed to load'
changed:
  config/load.go: |2
     package config

    -import "os"
    +import (
    +	"fmt"
    +	"os"
    +)

     func Load(path string) ([]byte, error) {
    -	return os.ReadFile(path)
    +	content, err := os.ReadFile(path)
    +	if err != nil {
    +		return nil, fmt.Errorf("load settings: %w", err)
    +	}
    +	return content, nil
     }
unchanged:
  config/optional.go: |
    package config

    import (
    	"errors"
    	"io/fs"
    )

    func LoadOptional(path string) ([]byte, error) {
    	content, err := Load(path)
    	if errors.Is(err, fs.ErrNotExist) {
    		return nil, nil
    	}
    	return content, err
    }
look_alikes:
  - at: [fmt.Errorf]
    why: The caller uses errors.Is, which sees through the wrapping.
