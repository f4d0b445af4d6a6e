package server

func configRoutes() []route { return nil }
