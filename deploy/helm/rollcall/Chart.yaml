apiVersion: v2
name: rollcall
description: A read-only dashboard for Temporal Worker Controller rollouts
type: application
version: 0.1.0
appVersion: 0.1.0
