package server

func catalogRoutes() []route { return nil }
