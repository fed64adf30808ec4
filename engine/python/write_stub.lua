-- voxkiln run write_stub.lua PATH
require("voxkiln")
require("voxkiln.core").write_file(arg[1], require("voxkiln.front.python.stub").stub())
