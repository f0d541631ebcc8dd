module github.com/tokpare/tokpare

go 1.26
