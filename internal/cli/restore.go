package cli

import "errors"

type restoreCommands struct{}

func (restoreCommands) Run() error { return errors.New("this command is not built yet") }
