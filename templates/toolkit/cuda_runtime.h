// What a kernel uses of it is always declared.
#pragma once
