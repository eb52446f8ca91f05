package envelope

var DataKeyOf = dataKeyOf
