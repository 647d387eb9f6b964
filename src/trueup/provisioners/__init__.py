"""What the provisioners do, once their arguments are known. It knows nothing of plans or states."""
