package cli

import "errors"

type smokeCommand struct{}

func (smokeCommand) Run() error { return errors.New("this command is not built yet") }
