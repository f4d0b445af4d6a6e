package server

type processes struct{}

func processRoutes() []route { return nil }
