package v2

import "reflect"

// The handshake, and messages that belong to no thread.
var (
	Initialize    = request[InitializeParams, InitializeResponse]("initialize", stable)
	Initialized   = Notification[NoParams]{row("initialized", ClientNotification, reflect.TypeFor[NoParams](), nil, stable)}
	Warning       = notification[WarningNotification]("warning", stable)
	ConfigWarning = notification[ConfigWarningNotification]("configWarning", stable)
	Diagnostics   = request[ServerDiagnosticsParams, ServerDiagnosticsResponse]("server/diagnostics", experimental)
)

// InitializeParams opens a connection. It comes first, and once.
type InitializeParams struct {
	ClientInfo   ClientInfo             `json:"clientInfo"`
	Capabilities InitializeCapabilities `json:"capabilities,omitzero"`
}

// ClientInfo names the client. The name is stored with the threads that it starts.
type ClientInfo struct {
	Name    string `json:"name"`
	Title   string `json:"title,omitzero"`
	Version string `json:"version"`
}

// InitializeCapabilities is what the client asks of the connection.
type InitializeCapabilities struct {
	// ExperimentalAPI lets the client send experimental methods, fields and variants.
	ExperimentalAPI bool `json:"experimentalApi,omitzero"`
	// OptOutNotificationMethods are exact names of notifications that the client does not want.
	OptOutNotificationMethods []string `json:"optOutNotificationMethods,omitzero"`
}

// InitializeResponse describes the server.
type InitializeResponse struct {
	// UserAgent begins with the client's name and the Codex release whose protocol is spoken.
	UserAgent      string          `json:"userAgent"`
	CodexHome      AbsolutePathBuf `json:"codexHome"`
	PlatformFamily string          `json:"platformFamily"`
	PlatformOS     string          `json:"platformOs"`
}

// WarningNotification is something that the user should know, though work goes on.
type WarningNotification struct {
	ThreadID *string `json:"threadId"`
	Message  string  `json:"message"`
}

// ConfigWarningNotification is a mistake in a config, requirements, rules or hooks file.
type ConfigWarningNotification struct {
	Summary string     `json:"summary"`
	Details *string    `json:"details"`
	Path    string     `json:"path,omitzero"`
	Range   *TextRange `json:"range,omitzero"`
}

// TextRange is a span of a file.
type TextRange struct {
	Start TextPosition `json:"start"`
	End   TextPosition `json:"end"`
}

// TextPosition is a place in a file. Lines and columns count from 1.
type TextPosition struct {
	Line   uint `json:"line"`
	Column uint `json:"column"`
}

// ServerDiagnosticsParams asks how the server process is doing.
type ServerDiagnosticsParams struct{}

// ServerDiagnosticsResponse is a reading of the server process.
type ServerDiagnosticsResponse struct {
	Process ServerDiagnosticsProcess `json:"process"`
	Gauges  []ServerDiagnosticsGauge `json:"gauges"`
}

// ServerDiagnosticsProcess is the server's process id and memory, where the system tells.
type ServerDiagnosticsProcess struct {
	ID                     uint32  `json:"id"`
	ResidentMemoryBytes    *uint64 `json:"residentMemoryBytes"`
	PhysicalFootprintBytes *uint64 `json:"physicalFootprintBytes"`
}

// ServerDiagnosticsGauge is one named count.
type ServerDiagnosticsGauge struct {
	Name  string `json:"name"`
	Value uint64 `json:"value"`
}
