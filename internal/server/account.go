package server

func accountRoutes() []route { return nil }
