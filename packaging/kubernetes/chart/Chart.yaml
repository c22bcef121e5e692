apiVersion: v2
name: cfgprof
description: Profiles every node all day, and labels the samples by namespace, workload, pod and container
type: application
version: 0.2.0
appVersion: 0.2.0
# The first with the field appArmorProfile.
kubeVersion: ">=1.30.0-0"
