package cli

import "errors"

type copyCommand struct{}

func (copyCommand) Run() error { return errors.New("this command is not built yet") }
