package server

func storeRoutes() []route { return nil }
