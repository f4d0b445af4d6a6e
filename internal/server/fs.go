package server

type watches struct{}

func fsRoutes() []route { return nil }
