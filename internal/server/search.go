package server

type searches struct{}

func searchRoutes() []route { return nil }
