package cli

import "errors"

type doctorCommand struct{}

func (doctorCommand) Run() error { return errors.New("this command is not built yet") }
