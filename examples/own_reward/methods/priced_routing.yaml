kind: method
extends: routing
name: Priced Routing
roles: {router: priced_router}
