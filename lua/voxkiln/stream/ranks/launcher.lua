-- What the environment tells of the launcher that started this process.
local core = require("voxkiln.core")

local launcher = {}

---@param name string
---@return number?
local function number(name)
  return tonumber(os.getenv(name) or "")
end

-- PMIx has no variable for this. Slurm's is inherited by any launcher that runs within a step, so
-- it counts only where the PMIx server is Slurm's own.
---@return number
local function pmix_tasks()
  local is_slurms = (os.getenv("PMIX_NAMESPACE") or "slurm."):find("^slurm%.")
  return is_slurms and number("SLURM_STEP_NUM_TASKS") or math.huge
end

-- A task can start MPI only once, so a job of one task, which may run many commands, does without.
---@return boolean
function launcher.has_started_ranks()
  local tasks = number("OMPI_COMM_WORLD_SIZE") or os.getenv("PMIX_RANK") and pmix_tasks()
  local copies = number("SLURM_STEP_NUM_TASKS") or 1
  if os.getenv("VOXKILN_MPI") == "0" then
    return false
  elseif tasks then
    return tasks > 1
  elseif (number("PMI_SIZE") or 1) > 1 then
    error("this launcher is not Open MPI's; use its mpirun, or srun --mpi=pmix", 0)
  elseif copies > 1 and (number("SLURM_PROCID") or 0) == 0 then
    core.warn(("each of srun's %d tasks does all the work; use srun --mpi=pmix to share it, or set "
      .. "VOXKILN_MPI=0 if they have work of their own"):format(copies))
  end
  return false
end

return launcher
