package cli

import "errors"

type exportCommand struct{}

func (exportCommand) Run() error { return errors.New("this command is not built yet") }
