package server

func queueRoutes() []route { return nil }
