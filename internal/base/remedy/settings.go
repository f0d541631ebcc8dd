package remedy

// The settings of reading a file.
const (
	Format       Setting = "the format setting"
	Encoding     Setting = "the encoding setting"
	Lenient      Setting = "lenient reading"
	CSVHeader    Setting = "the header setting"
	CSVSeparator Setting = "the separator setting"
	CSVDecimal   Setting = "the decimal mark"
	MaxSize      Setting = "the size limit"
	MaxDepth     Setting = "the depth limit"
	MaxExpansion Setting = "the expansion limit"
	Schema       Setting = "a schema"
)

// The settings of relaying and recording.
const (
	ServerURL      Setting = "the URL setting"
	Header         Setting = "a request header"
	Login          Setting = "a login"
	AllowedHosts   Setting = "the allowed hosts"
	AllowedOrigins Setting = "the allowed origins"
	Store          Setting = "the store setting"
	AllRemote      Setting = "the setting for remote servers"
)

// The settings of experiments.
const (
	Tools        Setting = "the list of allowed tools"
	ReadOnly     Setting = "read-only access"
	ToolTimeout  Setting = "the tool timeout"
	SampleTokens Setting = "the size of a sample"
	SendKey      Setting = "the setting that sends the key"
)
