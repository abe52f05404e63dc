package secret

import "encoding/json"

// SealJSON is Seal for a value, as JSON.
func (k *Keys) SealJSON(purpose string, value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return k.Seal(purpose, plain), nil
}

// OpenJSON reverses SealJSON.
func (k *Keys) OpenJSON(purpose string, sealed []byte, into any) error {
	plain, err := k.Open(purpose, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}
