from django.urls import path

from evalsite.campaigns.developing import views

urlpatterns = [
    path("<int:pk>/develop/", views.develop, name="develop"),
    path("<int:pk>/develop/cases/", views.set_cases, name="develop-cases"),
    path("<int:pk>/develop/start/<slug:name>/", views.start, name="start-trial"),
    path("<int:pk>/trials/<int:trial_id>/repeat/", views.repeat, name="repeat-trial"),
    path("<int:pk>/trials/<int:trial_id>/adopt/", views.adopt, name="adopt-trial"),
]
