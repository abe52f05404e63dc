package api

func (a *api) registerTransfer() {}
