package cli

import "errors"

type importCommand struct{}

func (importCommand) Run() error { return errors.New("this command is not built yet") }
