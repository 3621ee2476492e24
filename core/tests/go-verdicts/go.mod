module go-verdicts

go 1.24
