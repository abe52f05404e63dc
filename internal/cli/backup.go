package cli

import "errors"

type backupCommand struct{}

func (backupCommand) Run() error { return errors.New("this command is not built yet") }
