# Teaches Argo CD the health of Klamm's resources. It is a patch: applied as it is, it would replace Argo CD's settings.
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.kafka.klamm.io_Kafka: &check |
    local status = obj.status or {}
    if obj.metadata.deletionTimestamp ~= nil then
      return { status = "Progressing", message = "Being deleted" }
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the operator to see this spec" }
    end

    local holds = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then
        holds[condition.type] = condition
      end
    end
    local function say(health, condition)
      local message = condition.reason or condition.type
      if condition.message ~= nil then
        message = message .. ": " .. condition.message
      end
      return { status = health, message = message }
    end

    local resting = holds.ReconciliationPaused or holds.Hibernated
    if resting ~= nil then
      return say("Suspended", resting)
    end
    if holds.NotReady ~= nil and holds.NotReady.reason ~= "Creating" then
      return say("Degraded", holds.NotReady)
    end
    if holds.Ready ~= nil or holds.Unmanaged ~= nil then
      return say("Healthy", holds.Warning or holds.Ready or holds.Unmanaged)
    end
    return say("Progressing", holds.Reconciling or { type = "Waiting for the operator" })
  resource.customizations.health.kafka.klamm.io_KafkaNodePool: *check
  resource.customizations.health.kafka.klamm.io_KafkaTopic: *check
  resource.customizations.health.kafka.klamm.io_KafkaUser: *check
