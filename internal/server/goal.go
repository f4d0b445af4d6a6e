package server

func goalRoutes() []route { return nil }
