module github.com/tokpare/tokpare/token/peers

go 1.26.0

replace github.com/tokpare/tokpare => ../..

require (
	github.com/pkoukk/tiktoken-go v0.1.8
	github.com/pkoukk/tiktoken-go-loader v0.0.2
	github.com/tokpare/tokpare v0.0.0
)

require (
	github.com/dlclark/regexp2 v1.11.5 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/stretchr/testify v1.10.0 // indirect
)
