package main

func simplify(code []instruction) []instruction { return code }
