---@meta
-- The module `web`, from engine/modules/web.

--- A GET that has passed the checks of its token, Host, Origin, size and rate.
---@class WebRequest
---@field id integer
---@field name string what follows the token: "", or of a to z, 0 to 9, "_", "-" and "."
---@field query table<string, string> any bytes

--- It closes when it is collected. Each request that is taken must be answered once.
---@class WebServer
---@field port fun(self): integer
---@field token fun(self): string
---@field descriptor fun(self): integer a file that is readable while there is a request to take
---@field take fun(self, seconds: number): WebRequest[] all, oldest first; it waits only for one
---@field is_open fun(self, id: integer): boolean whether its client still waits
---@field answer fun(self, id: integer, status: integer, content_type: string, body: string)
---@field close fun(self)

--- Pixels are grey, RGB or RGBA bytes.
---@class WebModule
---@field listen fun(port: integer): WebServer? on loopback; 0 means any port; nil if it is in use
---@field jpeg fun(pixels: string, width: integer, height: integer, quality: integer): string
---@field png fun(pixels: string, width: integer, height: integer): string
